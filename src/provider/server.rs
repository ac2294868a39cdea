//! The plugin's gRPC server: it performs the handshake, accepts connections and routes each call.

use std::convert::Infallible;
use std::io::Write;
use std::rc::Rc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper_util::rt::TokioIo;
use prost::Message;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::task::spawn_local;
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;
use tonic::server::Grpc;
use tonic_prost::ProstCodec;

use super::block::Block;
use super::option_names::PROVIDER_OPTION_NAMES;
use super::protocol::{BlockRequest, Diagnostic, Diagnostics, Empty, StateResponse, ValidateProviderRequest};
use super::wait_resource::{self, WaitResource};
use super::waiter::Waiter;
use super::{plan, ready_source, schema, secrets, tls, upgrade};
use crate::command::{cannot, log_requests, signals};
use crate::model::environment::Environment;
use crate::report::console::Console;
use crate::text::Problem;

/// The same limit as for a spec in a file.
const MAX_REQUEST_BYTES: usize = 64 << 20;
/// Time for the last response and the last lines of the log to be sent.
const FLUSH_TIME: Duration = Duration::from_millis(20);

type Call = hyper::Request<Incoming>;
type Reply = hyper::Response<tonic::body::Body>;

struct Provider {
    waiter: Waiter,
    resource: WaitResource,
    shutdown: Notify,
}

pub async fn serve() -> Result<(), Problem> {
    // Output goes to Terraform's log, so variables that indicate a deployment script or a terminal are ignored.
    let mut console = Console::open(&Environment::default()).map_err(cannot("start a thread"))?;
    console.option_names = PROVIDER_OPTION_NAMES;
    let _log = log_requests(console.for_terraform_log("debug"));
    let (waiter, resource) = (Waiter::new(console.for_terraform_log("info")), WaitResource::default());
    let provider = Rc::new(Provider { waiter, resource, shutdown: Notify::new() });

    // Ctrl-C and a cancelled job's SIGTERM reach this process too. The process must survive them to tell Terraform that
    // its waits failed, so it catches the signals and ignores them.
    let _signals = signals::first().map_err(cannot("listen for signals"))?;

    let (acceptor, certificate) = tls::acceptor(&std::env::var("PLUGIN_CLIENT_CERT").unwrap_or_default())?;
    let listener = TcpListener::bind("127.0.0.1:0").await.map_err(cannot("listen on loopback"))?;
    let address = listener.local_addr().map_err(cannot("listen on loopback"))?;
    let certificate = azure_core::base64::encode(certificate);
    writeln!(std::io::stdout(), "1|6|tcp|{address}|grpc|{}", certificate.trim_end_matches('='))
        .map_err(cannot("send the handshake to Terraform"))?;

    let mut orphaned = std::pin::pin!(wait_for_terraform_exit());
    loop {
        tokio::select! {
            Ok((stream, _)) = listener.accept() => {
                spawn_local(handle_connection(stream, acceptor.clone(), provider.clone()));
            }
            () = provider.shutdown.notified() => break,
            () = &mut orphaned => break,
        }
    }
    sleep(FLUSH_TIME).await;
    console.drain(FLUSH_TIME);
    Ok(())
}

/// Returns when Terraform has exited. A killed Terraform sends nothing, but its child processes get a new parent.
#[cfg(unix)]
async fn wait_for_terraform_exit() {
    let terraform = std::os::unix::process::parent_id();
    while std::os::unix::process::parent_id() == terraform {
        sleep(Duration::from_secs(1)).await;
    }
}

#[cfg(not(unix))]
async fn wait_for_terraform_exit() {
    std::future::pending().await
}

async fn handle_connection(stream: TcpStream, acceptor: TlsAcceptor, provider: Rc<Provider>) {
    let _ = stream.set_nodelay(true);
    let Ok(stream) = acceptor.accept(stream).await else {
        return;
    };
    let service = hyper::service::service_fn(move |request| {
        let provider = Rc::clone(&provider);
        async move { Ok::<_, Infallible>(provider.answer(request).await) }
    });
    // Terraform runs as many blocks at once as its -parallelism says.
    let _ = http2::Builder::new(LocalExecutor)
        .max_concurrent_streams(None)
        .serve_connection(TokioIo::new(stream), service)
        .await;
}

/// An executor that keeps tasks on this thread, since a run is not `Send`.
#[derive(Clone)]
struct LocalExecutor;

impl<F: Future + 'static> hyper::rt::Executor<F> for LocalExecutor {
    fn execute(&self, call: F) {
        spawn_local(call);
    }
}

impl Provider {
    async fn answer(&self, request: Call) -> Reply {
        let Self { waiter, resource, shutdown } = self;
        let path = request.uri().path().to_owned();
        match path.trim_start_matches("/tfplugin6.Provider/") {
            "GetProviderSchema" => call(request, async |Empty {}| schema::all()).await,
            "ValidateProviderConfig" => {
                let validate = async |sent: ValidateProviderRequest| {
                    let block = Block::read(sent.config.as_ref()).unwrap_or_default();
                    StateResponse { state: None, diagnostics: secrets::validate_provider_block(&block) }
                };
                call(request, validate).await
            }
            "ConfigureProvider" => {
                let configure = async |sent: BlockRequest| {
                    waiter.configure(&Block::read(sent.block.as_ref()).unwrap_or_default());
                    Empty {}
                };
                call(request, configure).await
            }
            "ValidateResourceConfig" => {
                call(request, async |sent| to_diagnostics(wait_resource::validate(&sent))).await
            }
            "UpgradeResourceState" => call(request, async |sent| upgrade::upgrade(sent)).await,
            "ReadResource" => {
                // A finished wait's results never change, so a refresh does not read Azure.
                let unchanged = async |sent: BlockRequest| StateResponse { state: sent.block, diagnostics: Vec::new() };
                call(request, unchanged).await
            }
            "PlanResourceChange" => call(request, async |sent| plan::plan(&sent)).await,
            "ApplyResourceChange" => call(request, async |sent| resource.apply(&sent, waiter).await).await,
            "ImportResourceState" => call(request, async |Empty {}| wait_resource::refuse_import()).await,
            "MoveResourceState" => call(request, async |Empty {}| wait_resource::refuse_move()).await,
            "ValidateDataResourceConfig" => {
                call(request, async |sent| to_diagnostics(ready_source::validate(&sent))).await
            }
            "ReadDataSource" => call(request, async |sent| ready_source::read(&sent, waiter).await).await,
            "StopProvider" => {
                waiter.stop();
                acknowledge(request).await
            }
            "/plugin.GRPCController/Shutdown" => {
                shutdown.notify_one();
                acknowledge(request).await
            }
            _ => tonic::Status::unimplemented("statecheck has no such call").into_http(),
        }
    }
}

fn to_diagnostics(validated: Result<(), Vec<Diagnostic>>) -> Diagnostics {
    Diagnostics { diagnostics: validated.err().unwrap_or_default() }
}

async fn acknowledge(request: Call) -> Reply {
    call(request, async |Empty {}| Empty {}).await
}

async fn call<In, Out>(request: Call, handle: impl AsyncFn(In) -> Out) -> Reply
where
    In: Message + Default + 'static,
    Out: Message + 'static,
{
    let handle = &handle;
    let service = tower::service_fn(|sent: tonic::Request<In>| async move {
        Ok(tonic::Response::new(handle(sent.into_inner()).await))
    });
    Grpc::new(ProstCodec::default()).max_decoding_message_size(MAX_REQUEST_BYTES).unary(service, request).await
}
