from trained_plant import trained, trained_original

__all__ = ["trained", "trained_original"]
