"""Follows the Triton guide in an empty folder, with whichever Triton is installed. Its figures differ by release."""

import doctest
import re
import sys
from pathlib import Path

import scratchlint.triton

page = (Path(__file__).parents[2] / "docs/guides/triton.md").read_text()
Path("matmul.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
sys.path.insert(0, ".")
names = {}
*steps, watched = doctest.DocTestParser().get_examples("\n".join(re.findall(r"```pycon\n(.*?)```", page, re.DOTALL)))
for step in steps:
    exec(step.source, names)

kernel = names["kernel"]
scratch_bytes = int(re.search(r"\.private_segment_fixed_size: +(\d+)", kernel.asm["amdgcn"])[1])
assert scratchlint.report(kernel).kernels[0].scratch_bytes == scratch_bytes
assert names["tuned"].pruning.kept and names["tuned"].pruning.dropped

# The guide's own configuration does not spill in every release.
launched = len(names["gpu"].launched)
try:
    exec(watched.source.replace("waves_per_eu=4", "waves_per_eu=8"), names)
except scratchlint.triton.KernelRefused:
    assert len(names["gpu"].launched) == launched
else:
    sys.exit("the watch passed a kernel that spills")
