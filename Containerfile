# podman build --build-arg VERSION=v1.2.3 -t drover:v1.2.3 .
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
ARG TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X drover/internal/app/cli.stampedVersion=$VERSION" -o /out/drover ./cmd/drover \
    && mkdir -m 1777 /out/tmp && mkdir -p /out/usr/local/bin \
    && for name in drover qontract-reconcile run-integration; do ln -s /drover /out/usr/local/bin/$name; done

FROM scratch
ARG VERSION=devel
LABEL org.opencontainers.image.title=drover org.opencontainers.image.version=$VERSION
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/share/zoneinfo /usr/share/zoneinfo
COPY --from=build /out/ /
# Numeric, so that the kubelet can verify runAsNonRoot. Any other uid works as well.
USER 65532:0
ENTRYPOINT ["/drover"]
# So that a pod which names no command, as those of qontract-reconcile, needs only this image.
CMD ["run-integration"]
