version: 2
project_name: drover
builds:
- main: ./cmd/drover
  env: [CGO_ENABLED=0]
  goos: [linux, darwin]
  goarch: [amd64, arm64]
  flags: [-trimpath]
  ldflags: ["-s -w -X drover/internal/app/cli.stampedVersion=v{{ .Version }}"]
  mod_timestamp: "{{ .CommitTimestamp }}"
archives:
- formats: [tar.gz]
  files: [README.md, CONTRIBUTING.md, docs, examples, schemas, deploy/monitoring/*.yml]
checksum:
  name_template: checksums.txt
changelog:
  disable: true
# Nothing is uploaded: the archives stay in dist/.
release:
  disable: true
