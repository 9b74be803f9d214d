"""What people read: cards, actions and translations. Chat, the inbox and the commands share it."""
