"""Answers from a Hugging Face chat model on this machine."""

from lurelens.errors import LurelensError
from lurelens.train.fewshot.options import RationaleSource
from lurelens.train.pretrained import best_device, load_pretrained


class LocalWriter:
    def __init__(self, source: RationaleSource) -> None:
        model, self._tokenizer = load_pretrained(str(source.model), "AutoModelForCausalLM")
        if not self._tokenizer.chat_template:
            raise LurelensError(f"{source.model!r} is not a chat model: choose an instruction-tuned one")
        self._model = model.to(best_device())
        self._max_tokens = source.max_tokens

    def __call__(self, prompt: str, temperature: float) -> str:
        inputs = self._tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).to(self._model.device)
        sampling = {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
        written = self._model.generate(**inputs, max_new_tokens=self._max_tokens, **sampling)
        return self._tokenizer.decode(written[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
