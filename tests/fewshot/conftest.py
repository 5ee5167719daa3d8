"""Tiny pretrained-looking models with random weights, so that nothing is downloaded."""

import random

import pytest

from lurelens.data.examples import Example

TOPICS = {
    "invoice": ["wire", "payment", "overdue", "bank", "transfer", "funds"],
    "login": ["verify", "password", "account", "locked", "click", "urgent"],
    "work": ["meeting", "agenda", "notes", "lunch", "report", "team"],
}
SPECIAL = {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
WORDS = [*SPECIAL.values(), ".", *TOPICS, *(word for words in TOPICS.values() for word in words)]


@pytest.fixture(scope="session")
def write_mails():
    def write(count, seed=0):
        rng = random.Random(seed)
        return [
            Example(
                [" ".join(rng.choices(words, k=rng.randint(5, 8))) + "." for _ in range(3)],
                label,
                {"rationale": f"{rng.choice(words)} {label}"},
            )
            for label, words in TOPICS.items()
            for _ in range(count)
        ]

    return write


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a small model of each family."""
    transformers = pytest.importorskip("transformers")
    import tokenizers
    import torch

    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: i for i, word in enumerate(WORDS)}, "[UNK]"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="[SEP]", **{f"{role}_token": token for role, token in SPECIAL.items()}
    )
    tokenizer.chat_template = "{{ messages[0].content }}"
    size = {"vocab_size": len(WORDS), "pad_token_id": 0}
    bert = {**size, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    t5 = {**size, "d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    torch.manual_seed(0)
    models = {
        "bert": transformers.BertForMaskedLM(transformers.BertConfig(**bert)),
        # Larger weights, so that a mask token's state depends on the words around it.
        "lively": transformers.BertForMaskedLM(transformers.BertConfig(**bert, initializer_range=0.15)),
        "roberta": transformers.RobertaForMaskedLM(transformers.RobertaConfig(**bert)),
        "distilbert": transformers.DistilBertForMaskedLM(
            transformers.DistilBertConfig(**size, dim=32, n_layers=1, n_heads=2, hidden_dim=32)
        ),
        "t5": transformers.T5ForConditionalGeneration(transformers.T5Config(**t5)),
        "llama": transformers.LlamaForCausalLM(transformers.LlamaConfig(**bert, eos_token_id=3)),
    }
    root = tmp_path_factory.mktemp("tiny")
    for name, model in models.items():
        model.save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    return {name: str(root / name) for name in models}
