"""What a reader may be asked to do, in words that follow "asks you to"."""

ASKS = {
    "sign-in": "sign in or confirm your details",
    "pay": "pay",
    "transfer": "make an urgent transfer",
    "change-bank": "pay to new bank details",
    "gift-cards": "buy gift cards",
    "call": "call a number",
    "open-file": "open a file",
    "run-command": "paste a command",
    "give-code": "hand over a code",
    "consent": "let an app or a device into your account",
    "pay-wallet": "pay to a crypto wallet",
    "reply": "reply",
    "claim": "claim a prize or an offer",
}
