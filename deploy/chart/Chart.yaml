apiVersion: v2
name: drover
description: Keeps a fleet of OpenShift clusters at the state that its owners declared
type: application
version: 0.1.0
kubeVersion: ">=1.25.0-0"
