# Any OCI registry will do.
$schema: /dependencies/quay-instance-1.yml
name: registry
url: registry.example.com
