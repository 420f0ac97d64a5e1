"""A tiny model with random weights, and a chat template that TRL knows. Nothing is fetched."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
from trl.chat_template_utils import qwen2_5_chat_template

END = "<|im_end|>"
MARKS = ["<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"]


def _wrapped(tokenizer):
    wrapped = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        eos_token=END,
        pad_token="<pad>",
        chat_template=qwen2_5_chat_template,
        model_input_names=["input_ids", "attention_mask"],
    )
    wrapped.add_tokens(MARKS)
    return wrapped


def build(chats):
    """The tokenizer learns the chats' fixed phrases as single tokens, which keeps sequences short."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split("\n", "isolated"),
            pre_tokenizers.Digits(individual_digits=True),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    render = _wrapped(tokenizer).apply_chat_template
    texts = [render(chat["messages"], tools=chat["tools"], tokenize=False) for chat in chats]
    special = ["<pad>", "<|im_start|>", END]
    for mark in special + MARKS:
        texts = [text.replace(mark, "\n") for text in texts]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=1500, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    wrapped = _wrapped(tokenizer)
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=len(wrapped),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=8192,
        bos_token_id=None,
        eos_token_id=wrapped.eos_token_id,
        pad_token_id=wrapped.pad_token_id,
    )
    return LlamaForCausalLM(config), wrapped
