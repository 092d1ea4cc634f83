# Needs the KubeRay operator, and a secret named fissura with FISSURA_HOME and the AWS_ variables.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: fissura
spec:
  rayVersion: "2.61.0"
  # Whoever reaches a Ray cluster can run code on it.
  authOptions:
    mode: token
  headGroupSpec:
    rayStartParams:
      num-cpus: "0" # The head runs each job's driver, which lists and commits.
    template:
      spec:
        containers:
          - name: ray
            image: fissura-cluster
            envFrom: &settings
              - secretRef:
                  name: fissura
            env: &quiet
              - name: RAY_USAGE_STATS_ENABLED
                value: "0"
              - name: RAY_USAGE_STATS_REPORT_URL
                value: ""
            resources:
              requests: &head {cpu: "2", memory: 16Gi}
              limits: *head
  workerGroupSpecs:
    - groupName: cpu
      replicas: 2
      minReplicas: 1
      maxReplicas: 32
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray
              image: fissura-cluster
              envFrom: *settings
              env: *quiet
              resources:
                requests: &cpu {cpu: "8", memory: 16Gi}
                limits: *cpu
    # `--gpu` is refused while this group has no pod. Set replicas to 0 when nothing trains.
    - groupName: gpu
      replicas: 1
      minReplicas: 0
      maxReplicas: 4
      rayStartParams: {}
      template:
        spec:
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
          containers:
            - name: ray
              image: fissura-cluster
              envFrom: *settings
              env: *quiet
              resources:
                requests: &gpu {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
                limits: *gpu
