# SPDX-License-Identifier: BSD-3-Clause
from pathlib import Path

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import (EnvironmentModifications, Executable, depends_on, license, requires,
                           variant, version)


class OscRdma(AutotoolsPackage):  # type: ignore[misc]
    """A drop-in replacement for the rdma component of Open MPI's one-sided framework."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("ucx", default=False, description="Build the ucx transport")

    requires("platform=linux")

    depends_on("c", type="build")
    for tool in ("autoconf", "automake", "libtool", "m4", "pkgconfig"):
        depends_on(tool, type="build")
    depends_on("openmpi@4.1,5.0,6", type=("build", "link", "run"))
    depends_on("ucx@1.10:", when="+ucx")

    def _has_development_headers(self) -> bool:
        mpicc = Executable(self.spec["openmpi"].prefix.bin.mpicc)
        return any((Path(directory) / below / "ompi_config.h").exists()
                   for directory in mpicc("--showme:incdirs", output=str).split()
                   for below in ("", "openmpi"))

    def _ompi_source(self) -> str:
        """Spack builds Open MPI without development headers, so configure makes them from this."""
        stage = self.spec["openmpi"].package.stage
        stage.create()
        stage.fetch()
        stage.check()
        stage.expand_archive()
        return str(stage.source_path)

    def configure_args(self) -> list[str]:
        arguments = [f"--with-ompi={self.spec['openmpi'].prefix}",
                     *self.with_or_without("ucx", activation_value="prefix")]
        if not self._has_development_headers():
            arguments.append(f"--with-ompi-source={self._ompi_source()}")
        return arguments

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        """Loading the package offers its module, which makes the settings."""
        env.prepend_path("MODULEPATH", self.prefix.share.modulefiles)
