"""The optic disc and cup in fundus photos."""
