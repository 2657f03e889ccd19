"""The two servers: the team's registry with its review site, and inference."""
