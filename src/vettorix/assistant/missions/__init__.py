"""The loop that chats and missions share, and the missions' records."""
