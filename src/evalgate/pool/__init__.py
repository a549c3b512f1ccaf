"""Settles paired rules on unlabelled cases, of which people label only those that matter."""
