"""The plain data in a pickle, decoded from its opcodes. Nothing is imported, called or built."""

import pickletools
from typing import Any

_MARK = object()
_CONSTANTS = {"NEWTRUE": True, "NEWFALSE": False} | dict.fromkeys(("NONE", "GLOBAL", "EXT1", "EXT2", "EXT4"))
_EMPTY = {"EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_TUPLE": list, "EMPTY_SET": list}
_SEQUENCES = ("LIST", "TUPLE", "TUPLE1", "TUPLE2", "TUPLE3", "FROZENSET")


def plain_data(pickled: bytes) -> Any:
    """Numbers, text, lists and dictionaries. Tuples and sets become lists, and any other object becomes None.

    Raises ValueError if the pickle is damaged.
    """
    stack: list[Any] = []
    memo: dict[Any, Any] = {}
    try:
        for opcode, argument, _ in pickletools.genops(pickled):
            if opcode.name == "STOP":
                return stack.pop()
            _step(opcode, argument, stack, memo)
    except (IndexError, KeyError, TypeError, AttributeError) as error:
        raise ValueError("its metadata is damaged") from error
    return None


def _operands(opcode: pickletools.OpcodeInfo, stack: list[Any]) -> list[Any]:
    """Take what an opcode consumes off the stack, oldest first."""
    taken = []
    before = opcode.stack_before
    if pickletools.markobject in before:
        while (item := stack.pop()) is not _MARK:
            taken.append(item)
        before = before[: before.index(pickletools.markobject)]
    taken += [stack.pop() for _ in before]
    return taken[::-1]


def _step(opcode: pickletools.OpcodeInfo, argument: Any, stack: list[Any], memo: dict[Any, Any]) -> None:
    name = opcode.name
    if name.endswith("PUT") or name == "MEMOIZE":
        memo[len(memo) if name == "MEMOIZE" else argument] = stack[-1]
        return
    items = _operands(opcode, stack)
    if name.endswith("GET"):
        stack.append(memo[argument])
    elif name == "MARK":
        stack.append(_MARK)
    elif name in _CONSTANTS or name in _EMPTY:
        stack.append(_EMPTY[name]() if name in _EMPTY else _CONSTANTS[name])
    elif name in _SEQUENCES:
        stack.append(items)
    elif name == "DICT":
        stack.append(_pairs(items))
    elif name.startswith(("APPEND", "SETITEM", "ADDITEMS")):
        if isinstance(items[0], dict):
            items[0].update(_pairs(items[1:]))
        elif isinstance(items[0], list):
            items[0].extend(items[1:])
        stack.append(items[0])
    elif name == "DUP":
        stack += items * 2
    elif opcode.stack_after:
        # A literal carries its value. Whatever else makes an object, such as REDUCE, would have run code.
        stack.append(None if items else argument)


def _pairs(items: list[Any]) -> dict[Any, Any]:
    return {key: value for key, value in zip(items[::2], items[1::2], strict=True) if not isinstance(key, list | dict)}
