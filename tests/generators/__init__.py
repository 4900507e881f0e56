"""Seeded generators of C programs and machines, for tests/campaigns/generated.py."""
