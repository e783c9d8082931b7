$schema: /app-sre/app-1.yml
name: shop
codeComponents:
- {name: shop, resource: upstream, url: "https://gitlab.example.com/acme/shop"}
