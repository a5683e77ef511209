# A shop behind Traefik, with Usher as forward auth. This is for the file provider. Start the two with:
#   usher serve --forward-auth --trusted-proxies 127.0.0.1 --protect /checkout=sale
#   traefik --entrypoints.web.address=127.0.0.1:8081 --providers.file.filename=traefik-routes.yaml
#
# Traefik cannot mark the shop's guarded replies as private. Behind a CDN, the shop or the CDN must.

http:
  routers:
    # The waiting page polls here. No admin route is under this prefix.
    usher:
      rule: PathPrefix(`/.usher/`)
      priority: 3
      service: usher
    websockets:
      rule: HeaderRegexp(`Upgrade`, `(?i)^websocket$`)
      priority: 2
      middlewares: [forgeries, only-websocket, usher]
      service: shop
    shop:
      rule: PathPrefix(`/`)
      priority: 1
      middlewares: [forgeries, no-upgrade, usher]
      service: shop

  middlewares:
    forgeries:
      headers:
        # An empty value removes the header.
        customRequestHeaders:
          # Some frameworks route by these instead of by the path that Usher has judged.
          X-Original-URL: ""
          X-Rewrite-URL: ""
          # PHP and CGI read these as Usher's own.
          Usher_User: ""
          Usher_Room: ""
          Usher_Expires_At: ""
    # A tunnel such as h2c would carry further requests past the gate.
    no-upgrade:
      headers: {customRequestHeaders: {Upgrade: ""}}
    only-websocket:
      headers: {customRequestHeaders: {Upgrade: websocket}}
    usher:
      forwardAuth:
        address: http://127.0.0.1:8080/v1/forward-auth
        # Otherwise a visitor could name another path for Usher to judge.
        trustForwardHeader: false
        authResponseHeaders: [Usher-Room, Usher-Expires-At, Usher-User]
        # A visitor who is let straight in gets their token with the shop's reply. List usher_<room> for each room.
        addAuthCookiesToResponse: [usher_sale]

  services:
    usher:
      loadBalancer:
        servers: [{url: "http://127.0.0.1:8080"}]
    shop:
      loadBalancer:
        servers: [{url: "http://127.0.0.1:3000"}]
