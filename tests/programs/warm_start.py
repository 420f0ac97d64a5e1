"""Teaches the tiny model to call our tools, from episodes.jsonl, and saves it in warm/."""

from datasets import load_dataset
from tiny_model import build
from trl import SFTConfig, SFTTrainer

chats = load_dataset("json", data_files="episodes.jsonl", split="train", cache_dir="cache")
model, tokenizer = build(chats)
config = SFTConfig(
    "warm",
    use_cpu=True,
    bf16=False,
    max_steps=200,
    per_device_train_batch_size=1,
    learning_rate=5e-3,
    max_length=None,
    gradient_checkpointing=False,
    logging_steps=50,
    save_strategy="no",
    report_to="none",
)
trainer = SFTTrainer(model, config, train_dataset=chats, processing_class=tokenizer)
trainer.train()
trainer.save_model()
