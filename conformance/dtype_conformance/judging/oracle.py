"""The right answer to a call, from the reference in this process."""

from dtype_conformance.adapters import reference
from dtype_conformance.targets.worker.adapter import Adapter

right_answer = Adapter(reference).answer
