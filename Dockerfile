FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go run ./internal/dist -platforms "$TARGETOS/$TARGETARCH" -out /archive \
 && mkdir -p /release /empty/data /empty/tmp \
 && tar -xzf /archive/*.tar.gz --strip-components 1 -C /release

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /empty/ /
COPY --from=build /release/THIRD-PARTY-NOTICES.txt /
COPY --from=build /release/gamay /usr/local/bin/
USER 65532:65532
# On these addresses the server starts only with credentials: see docs/security.md.
ENV GAMAY_DATA_DIR=/data GAMAY_LISTEN=0.0.0.0:9000 GAMAY_BROKER_LISTEN=0.0.0.0:8099
VOLUME /data
EXPOSE 9000 8099
ENTRYPOINT ["/usr/local/bin/gamay"]
CMD ["serve"]
