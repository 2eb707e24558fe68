"""Why a build failed, or will misbehave: the root cause first, with its place and its fix."""
