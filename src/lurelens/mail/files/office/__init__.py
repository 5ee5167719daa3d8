"""Word, Excel, PowerPoint and OpenDocument files. Their readers run in the sandbox."""
