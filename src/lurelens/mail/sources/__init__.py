"""Files, mailboxes, tables and folders to a stream of messages."""
