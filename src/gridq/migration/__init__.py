"""All that knows the files of earlier releases, and turns them into today's form as they open."""
