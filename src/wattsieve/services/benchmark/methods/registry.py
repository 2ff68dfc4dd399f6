"""The methods by the names that specs use."""

from wattsieve.services.benchmark.methods.baselines import CombinatorialOptimisation, Mean, Zero
from wattsieve.services.benchmark.methods.engines import Anfis, Context, Evolved, Shipped
from wattsieve.services.benchmark.methods.fhmm import Fhmm
from wattsieve.services.benchmark.methods.hart import Hart
from wattsieve.services.benchmark.methods.interface import Method
from wattsieve.services.benchmark.methods.networks import Seq2Point, UNet

ZERO = "zero"
METHODS: dict[str, type[Method]] = {
    ZERO: Zero,
    "mean": Mean,
    "co": CombinatorialOptimisation,
    "fhmm": Fhmm,
    "hart85": Hart,
    "seq2point": Seq2Point,
    "unet": UNet,
    "context": Context,
    "evolved": Evolved,
    "anfis": Anfis,
    "shipped": Shipped,
}
