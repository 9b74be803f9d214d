"""Looking back: exports, revisions of the config, retention and suggested rules."""
