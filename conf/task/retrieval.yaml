# python -m curriculum.run task=retrieval task.documents=documents.csv
# A search over documents, by the vectors and BM25 together.
name: retrieval
