"""Looking back: exports, receipts, retention, and masking what is already stored."""
