"""Models from the Hugging Face hub or a folder, and the device that they train on."""

from typing import Any

import torch

from lurelens.errors import LurelensError, needs_extra


def best_device() -> torch.device:
    torch.backends.cuda.enable_cudnn_sdp(False)  # that kernel is compiled again for every new length of input
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def half_precision(device: torch.device) -> torch.autocast:
    """Computes in bfloat16 where the processor has it. That is twice as fast, and elsewhere many times slower."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.get_device_capability(device)[0] >= 8)
    return torch.autocast("cpu", torch.bfloat16, enabled=device.type == "cpu" and torch.cpu._is_avx512_bf16_supported())


def load_pretrained(name: str, kind: str = "AutoModel", **settings: Any) -> tuple[Any, Any]:
    """The model, as the Transformers auto class `kind`, and its tokeniser. No code of the model's own is run."""
    with needs_extra("transformers"):
        import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = getattr(transformers, kind).from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, **settings
        )
        return model.eval(), transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise LurelensError(f"cannot load the model {name!r}: {str(error).splitlines()[0]}") from error
