"""From events to messages: e-mail, the digest, webhooks and chat services."""
