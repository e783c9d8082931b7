# The token goes to this host only.
$schema: /dependencies/gitlab-instance-1.yml
name: gitlab
url: https://gitlab.example.com
token: {path: secrets/git, field: token}
