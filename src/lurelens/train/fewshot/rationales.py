"""Why each mail has its label: from the data, or from a language model whose answers are cached."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import orjson

from lurelens.data.examples import Example
from lurelens.errors import LurelensError
from lurelens.progress import track, warn
from lurelens.train.fewshot.options import RationaleSource
from lurelens.user_folders import FOLDERS

# The chain-of-thought template of the DualLM paper's Table 1.
PROMPT = (
    'The email is "{content}" with categories [{classes}]. Given its true class is [{label}], '
    "predict the label and provide a detailed explanation of why."
)
PROMPT_CHARACTERS = 2_000  # of the mail
TEMPERATURES = (0.0, 0.7, 1.0)  # an empty answer is asked for again, less strictly
_THINKING = re.compile(r"^\s*<think>.*?(</think>|$)", re.DOTALL)

Writer = Callable[[str, float], str]  # prompt and temperature to answer


def collect_rationales(examples: Sequence[Example], classes: Sequence[str], source: RationaleSource) -> list[str]:
    """One for each example; empty where there is none."""
    if source.url and not source.model:
        raise LurelensError("--rationale-url needs --rationale-model, the name of a model at that endpoint")
    if source.model:
        rationales = _generate([build_prompt(example, classes) for example in examples], source)
        remedy = f"{source.model} gave only empty answers: try another model, or a larger --set rationale_tokens=N"
    else:
        rationales = [str(example.columns.get("rationale") or "").strip() for example in examples]
        remedy = "give the table a `rationale` column, name a --rationale-model, or train with --no-rationales"
    if not any(rationales):
        raise LurelensError(f"no mail has a rationale: {remedy}")
    if missing := rationales.count(""):
        warn(f"{missing} of {len(examples)} mails have no rationale, and teach only their label")
    return rationales


def build_prompt(example: Example, classes: Sequence[str]) -> str:
    content = " ".join(example.sentences)[:PROMPT_CHARACTERS]
    return PROMPT.format(content=content, classes=", ".join(classes), label=example.label)


def _generate(prompts: list[str], source: RationaleSource) -> list[str]:
    cache = source.cache or FOLDERS.user_cache_path / "rationales"
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    entries = {
        prompt: cache / hashlib.sha256(orjson.dumps([source.url, source.model, source.max_tokens, prompt])).hexdigest()
        for prompt in prompts
    }
    if wanted := [prompt for prompt, entry in entries.items() if not entry.exists()]:
        write = _open_writer(source)
        for done, prompt in enumerate(track(wanted, "Rationales"), len(entries) - len(wanted)):
            answers = (_THINKING.sub("", write(prompt, temperature)).strip() for temperature in TEMPERATURES)
            try:
                answer = next(filter(None, answers), "")
            except LurelensError as error:
                raise LurelensError(f"{error} ({done} of {len(entries)} rationales done; a new run resumes)") from error
            if answer:
                _store(entries[prompt], answer)
    return [entries[prompt].read_text("utf-8") if entries[prompt].exists() else "" for prompt in prompts]


def _store(entry: Path, answer: str) -> None:
    partial = entry.with_suffix(f".{os.getpid()}")
    partial.touch(mode=0o600)  # an answer quotes the mail
    partial.write_text(answer, "utf-8")
    partial.replace(entry)


def _open_writer(source: RationaleSource) -> Writer:
    if source.url:
        from lurelens.train.fewshot.endpoint import Endpoint

        return Endpoint(source)
    from lurelens.train.fewshot.local_writer import LocalWriter

    return LocalWriter(source)
