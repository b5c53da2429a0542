"""What Sayso may do unasked: rules, levels, confidence and folders."""
