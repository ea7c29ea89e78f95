package images

import (
	"strings"
	"testing"
)

func TestBaseRefs(t *testing.T) {
	const dockerfile = `ARG TAG="1.26"
ARG BASE=golang:$TAG
# FROM commented
from --platform=$BUILDPLATFORM ${BASE} as Build
RUN --mount=type=bind,from=tools:dev,target=/t make
FROM build
FROM scratch
FROM \
  ${APP:-shop/app}:dev
COPY --from=build /a /a
COPY --from=0 /a /a
COPY --chown=1 --from=assets:v1 /b /b
`
	if got, want := strings.Join(baseRefs(dockerfile), " "), "golang:1.26 tools:dev shop/app:dev assets:v1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
