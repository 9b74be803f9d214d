"""What people do in a chat: taps, replies and commands. Also the digest. No platform is named here."""
