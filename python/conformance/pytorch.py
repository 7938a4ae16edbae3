"""`prune` and `watch` under torch.compile, with tensors on the CPU."""

import scratchlint.triton
import torch
import torch._inductor.config
import torch.utils._triton
import triton
import triton.language as tl
from torch._inductor.runtime import triton_heuristics
from torch._inductor.runtime.hints import HeuristicType

gpu = scratchlint.triton.without_gpu("MI300X")
# PyTorch takes Triton for absent where there is no GPU.
torch.utils._triton.has_triton = lambda: True


@triton.jit
def double(x, y, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    tl.store(y + i, 2 * tl.load(x + i, i < n), i < n)


def traces_a_pruned_kernel(**options):
    configs = [triton.Config({"B": 64}), triton.Config({"B": 128})]
    kernel = scratchlint.triton.prune(triton.autotune(configs, key=["n"], **options)(double))
    graphs = []

    def model(x):
        y = torch.empty_like(x)
        kernel[(4,)](x, y, x.numel())
        return y

    def backend(graph, inputs):
        graphs.append(graph)
        return lambda *arguments: (arguments[0],)

    model(torch.zeros(256))
    assert kernel.pruning.kept == configs
    torch._dynamo.reset()
    torch.compile(model, fullgraph=True, backend=backend)(torch.zeros(256))
    assert "triton_kernel_wrapper" in graphs[0].code


def watches_a_kernel_from_another_process():
    """Inductor compiles in workers, where no hook is set, and then makes a launcher of what they send."""
    source = triton.compiler.ASTSource(double, {"x": "*fp32", "y": "*fp32", "n": "i32", "B": "constexpr"}, {"B": 64})
    kernel = triton.compile(source)
    assert torch._inductor.config.use_static_cuda_launcher
    with scratchlint.triton.watch() as watch:
        meta = {"device_type": "hip", "device": 0, "signature": source.signature, "constants": {"B": 64}}
        grid = {"grid_type": "FixedGrid", "fixed_grid": [1, 1, 1]}
        static = triton_heuristics.StaticTritonCompileResult
        assert static.can_statically_launch(kernel, {}, meta, HeuristicType.POINTWISE) is None
        triton_heuristics.TritonCompileResult(kernel, triton.Config({"B": 64}), meta, grid).make_launcher()
        assert list(watch.results) == [kernel.hash]
    assert torch._inductor.config.use_static_cuda_launcher


traces_a_pruned_kernel()
traces_a_pruned_kernel(prune_configs_by={"early_config_prune": lambda configs, arguments, **more: configs})
watches_a_kernel_from_another_process()
