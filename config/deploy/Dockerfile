# From the project's root: docker build -f config/deploy/Dockerfile -t connect-filelog .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /connect-filelog ./cmd/connect-filelog && mkdir /state

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /connect-filelog /connect-filelog
COPY config/deploy/config.yaml /etc/connect-filelog/config.yaml
# A new volume takes this directory's owner. Name the volume, so that the offsets outlive the container.
COPY --from=build --chown=65534:65534 /state /var/lib/connect-filelog
VOLUME /var/lib/connect-filelog
# An input without metadata_dir then keeps its offsets there too.
ENV XDG_STATE_HOME=/var/lib
USER 65534:65534
ENTRYPOINT ["/connect-filelog"]
CMD ["run", "/etc/connect-filelog/config.yaml"]
