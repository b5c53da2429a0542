"""Words a mail, and checks what the model wrote."""
