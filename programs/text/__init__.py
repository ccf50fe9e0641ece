"""Words, languages and conversations, as far as code can read them."""
