//! A real registry on loopback, which can also pose as an Azure one.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio_rustls::TlsAcceptor;

use crate::support::tls::Authority;
use crate::support::*;
use crate::tool;

/// The login server of the registry `simulated`. Its suffix cannot be derived from the registry's name.
pub const AZURE_HOST: &str = "simulated-e7g4abcd.azurecr.io";

pub struct Registry {
    process: Child,
    folder: String,
    /// `127.0.0.1:PORT`
    pub address: String,
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

impl Registry {
    /// Also gives podman and buildah a store in the world's folder.
    pub fn start(world: &mut World) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let folder = world.path("registry");
        let settings = json!({
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": folder}},
            "http": {"addr": address, "relativeurls": true},
        });
        let mut command = tool(world, "docker-registry");
        command.args(["serve", &world.file("registry.yml", settings.to_string())]);
        let registry =
            Self { process: command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(), folder, address };
        let is_up = |_| {
            TcpStream::connect(&registry.address)
                .inspect_err(|_| std::thread::sleep(Duration::from_millis(100)))
                .is_ok()
        };
        assert!((0..300).any(is_up), "the registry did not start");

        let (images, run) = (world.path("images"), world.path("run"));
        let storage = format!("[storage]\ndriver = \"vfs\"\ngraphroot = {images:?}\nrunroot = {run:?}\n");
        world.set("CONTAINERS_STORAGE_CONF", &world.file("storage.conf", storage));
        // A Docker daemon would be outside this network namespace, where the registry cannot be seen.
        world.set("DOCKER_HOST", "unix:///nowhere");
        registry
    }

    /// Makes the registry answer as [`AZURE_HOST`], through an HTTPS proxy that leads only to it. The stand-in az
    /// pushes to it directly.
    pub fn pose_as_azure(&self, world: &mut World) {
        let authority = Authority::new();
        let (tls, address) = (authority.certify(AZURE_HOST), self.address.clone());
        let proxy = world.runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        world.trust(&authority).set("HTTPS_PROXY", &format!("http://{}", proxy.local_addr().unwrap()));
        world.set("STAND_IN_REGISTRY", &address);
        world.runtime.spawn(async move {
            while let Ok((client, _)) = proxy.accept().await {
                tokio::spawn(tunnel(client, tls.clone(), address.clone()));
            }
        });
    }

    /// `name` is a digest, or an image's reference that ends in one.
    pub fn blob_path(&self, name: &str) -> String {
        let hex = name.rsplit_once("sha256:").unwrap().1;
        format!("{}/docker/registry/v2/blobs/sha256/{}/{hex}/data", self.folder, &hex[..2])
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.blob_path(name)).unwrap()).unwrap()
    }

    /// Returns the image's runtime configuration: its entry point, user and labels.
    pub fn settings_of(&self, image: &str) -> Value {
        self.json(self.json(image)["config"]["digest"].as_str().unwrap())["config"].clone()
    }

    pub fn unpack(&self, world: &World, image: &str, folder: &str) {
        assert_eq!(self.settings_of(image)["Entrypoint"], json!(["/statecheck"]));
        std::fs::create_dir_all(folder).unwrap();
        for layer in self.json(image)["layers"].as_array().unwrap() {
            let path = self.blob_path(layer["digest"].as_str().unwrap());
            Run::of(tool(world, "tar").args(["--extract", "--gzip", "--file", &path, "--directory", folder])).exits(0);
        }
    }
}

async fn tunnel(client: tokio::net::TcpStream, tls: TlsAcceptor, registry: String) -> std::io::Result<()> {
    let mut lines = BufReader::new(client).lines();
    while lines.next_line().await?.is_some_and(|line| !line.is_empty()) {}
    let mut client = lines.into_inner();
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    let mut registry = tokio::net::TcpStream::connect(registry).await?;
    tokio::io::copy_bidirectional(&mut tls.accept(client).await?, &mut registry).await.map(drop)
}
