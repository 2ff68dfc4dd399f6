import pytest
from fsspec.implementations.memory import MemoryFileSystem

from wattsieve.services.fleet.homes import list_entries
from wattsieve.services.fleet.locations import Location


class MarkedStore(MemoryFileSystem):
    """Finds an empty object for each folder, as s3fs does in a bucket whose folders were made by hand."""

    ending = "/"

    def find(self, path, **options):
        files = super().find(path, **options)
        folders = {file.rpartition("/")[0] for file in files if file != path}
        return sorted([*files, *(folder + self.ending for folder in folders)])

    def get_file(self, path, target, **options):
        with open(target, "wb") as file:  # noqa: PTH123
            file.write(self.cat_file(path) if path in self.store else b"")


@pytest.mark.parametrize("ending", ["/", ""])
def test_the_markers_of_folders_are_neither_homes_nor_files(tmp_path, ending):
    store = MarkedStore(skip_instance_cache=True)
    store.ending = ending
    homes = Location(store, tmp_path.as_posix())
    for name in ("a_$folder$", "a/x.csv", "a/old_$folder$", "a/old/y.csv"):
        store.pipe_file((homes / name).path, b"")
    assert list_entries(homes) == ["a"]
    with (homes / "a").reading() as copy:
        assert sorted(path.relative_to(copy).as_posix() for path in copy.rglob("*")) == ["old", "old/y.csv", "x.csv"]
