"""The lecture notes "Membership Inference Attacks, Part II", on attacking a noisy mean."""
