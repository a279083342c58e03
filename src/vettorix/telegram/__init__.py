"""The Telegram bot. It needs the extra `bot`."""

from vettorix.telegram.bot import Bot

__all__ = ["Bot"]
