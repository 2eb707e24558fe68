"""From a source's files to something searchable: catalogues, embeddings and the Qdrant shard."""
