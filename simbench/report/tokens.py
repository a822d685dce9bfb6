"""LLaMA-3 token counts, which need the `tokens` extra."""

import importlib.util

NO_TOKENIZER = "Token counts need LLaMA-3's tokenizer: pip install 'simbench[tokens]'"


def has_tokenizer() -> bool:
    return importlib.util.find_spec("llama_models") is not None


def count_tokens(text: str) -> int:
    from llama_models.llama3.tokenizer import Tokenizer

    return len(Tokenizer.get_instance().encode(text.replace("\r\n", "\n"), bos=False, eos=False))
