//! Runs the sample systems, for those who `ontact serve` a sample project themselves.

use std::process::ExitCode;

use clap::Parser;
use ontact_samples::{Ports, Systems};

/// Runs the systems of every sample project on 127.0.0.1, and prints the variables that
/// `ontact serve` needs. Port 0 takes a free one.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The WMS's port
    #[arg(long, value_name = "PORT", default_value_t = 7881)]
    wms: u16,
    /// The ERP's port
    #[arg(long, value_name = "PORT", default_value_t = 7882)]
    erp: u16,
    /// The CRM's port
    #[arg(long, value_name = "PORT", default_value_t = 7883)]
    crm: u16,
    /// The facilities backend's port
    #[arg(long, value_name = "PORT", default_value_t = 7884)]
    facilities: u16,
    /// The payment API's port
    #[arg(long, value_name = "PORT", default_value_t = 7885)]
    pay: u16,
    /// The port of the refunds sample's CRM
    #[arg(long, value_name = "PORT", default_value_t = 7886)]
    contacts: u16,
    /// The chat tool's port
    #[arg(long, value_name = "PORT", default_value_t = 7887)]
    chat: u16,
    /// Where the payment API sends its webhooks
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:7878/hooks/pay")]
    webhook: String,
    /// Adds this many shipments, each with its open order: SHP-000001 and PO-000001, and so on
    #[arg(long, value_name = "N", default_value_t = 0)]
    shipments: u32,
}

async fn serve(arguments: Arguments) -> std::io::Result<()> {
    let Arguments { wms, erp, crm, facilities, pay, contacts, chat, webhook, shipments } = arguments;
    let systems = Systems::start(Ports { wms, erp, crm, facilities, pay, contacts, chat }).await?;
    systems.pay.state().webhook_url = Some(webhook);
    for number in 1..=shipments {
        systems.add_shipment(&format!("SHP-{number:06}"), &format!("PO-{number:06}"), number % 10);
    }
    for (name, value) in systems.variables() {
        println!("export {name}={value}");
    }
    eprintln!("The sample systems are running. Ctrl-C stops them.");
    tokio::signal::ctrl_c().await
}

#[tokio::main]
async fn main() -> ExitCode {
    match serve(Arguments::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
