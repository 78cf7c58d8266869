apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [events.yaml, worker.yaml, redis.yaml]
images:
  - name: threadsheet
    newName: registry.example.com/threadsheet
    newTag: 0.1.0
configMapGenerator:
  - name: threadsheet
    literals:
      - REDIS_URL=redis://threadsheet-redis:6379/0
      - THREADSHEET_FILES_URL=s3://your-bucket/threadsheet
      - THREADSHEET_HOME=/data/home
      - THREADSHEET_PORT=8080
      # Past its memory limit, Kubernetes kills every process of a container, and past a volume's size it evicts the
      # pod. These keep a worker within both. docs/operations.md has the sums.
      - THREADSHEET_CONCURRENCY=4
      - THREADSHEET_SPILL_MB=2048
      - THREADSHEET_IDLE_MEMORY_MB=1024
