"""A client for Coppice, the server of online learners.

    shop = coppice.Client("http://127.0.0.1:8470").learner("shop", "classification")
    shop.update({"temp": 21.5, "city": "Oslo"}, "busy")
    shop.predict({"temp": 18, "city": "Oslo"})["prediction"]

`coppice.river` and `coppice.sklearn` hold estimators for those libraries.
"""

from ._client import Client
from ._errors import (Conflict, CoppiceWarning, Denied, Error, Invalid, NotFound, Refused,
                      Unavailable)
from ._frames import Frames
from ._learner import Learner
from ._version import VERSION

__version__ = VERSION
__all__ = ["Client", "Conflict", "CoppiceWarning", "Denied", "Error", "Frames", "Invalid",
           "Learner", "NotFound", "Refused", "Unavailable"]
