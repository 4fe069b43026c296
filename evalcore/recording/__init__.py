"""Run cases against an agent, grade them, and save or upload the records."""
