# kubectl apply --kustomize infra/kuberay
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - cluster.yaml
images:
  - name: fissura-cluster
    newName: example.org/fissura-cluster # Where you pushed the image.
    newTag: "0.1.0"
